# The bundled studies. A config of your own that has `studies` replaces this one whole.
studies:
  collegemsg:
    task: contacts
    data: {name: collegemsg}
  dblp:
    task: links
    data: {name: dblp}
    split: {method: temporal, validation_from: 2017, test_from: 2019}
  movielens:
    task: ratings
    data: {name: ml-latest-small}
    split: {method: kfold, folds: 5}
