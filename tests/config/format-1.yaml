results: results
seed: 0
studies:
  follows:
    task: contacts
    data:
      path: follows.csv
      columns: {source: from, target: to, time: 3}
      directed: true
      bipartite: false
      header: true
      separator: ","
      decimal: "."
      encoding: utf-8
    split: {method: temporal, validation: 0.1, test: 0.2, unseen_nodes: drop}
    cutoffs: [10]
    top: 100
    select: [precision@10, reciprocal_precision@10]
    exclude_followers: true
    shards: 1
    algorithms:
      popularity: {}
      adamic_adar: {u: [und, out], v: in, w: und}
      small_knn: {use: user_knn, k: 20}
      implicit_mf: {staged: reciprocal_precision@10, factors: [10, 20]}
  coauthors:
    task: links
    data: {path: papers.tsv, columns: {members: authors, time: year}, member_separator: "|", max_group_size: 50}
    split: {method: temporal, validation_from: 2017, test_from: 2019}
    algorithms:
      jaccard: {weighted: true, half_life: 0.2}
      ranklearn: {rankers: [jaccard], window: [100, 300], scale: 1.5}
  films:
    task: ratings
    data: {path: u.data, columns: {user: 1, item: 2, rating: 3, time: 4}, scale: [1, 5], levels: 5, max_user_ratings: 49}
    split: {method: kfold, folds: 5}
    like_threshold: 3
    recommend_threshold: 3.5
    recommenders: {popularity: {}}
    algorithms:
      ntrfc: {use: item_knn, similarity: ntj, input: channels, predictor: centered, k: [10, 20, 40]}
