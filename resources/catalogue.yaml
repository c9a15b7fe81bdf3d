# The data sets that a config can ask for by name. `layout` holds keys of a study's `data`, and `items` names a table.
collegemsg:
  credit: "CollegeMsg: Panzarasa, Opsahl and Carley, Patterns and dynamics of users' behavior and interaction, 2009"
  place: {path: collegemsg/messages.csv.gz}
  layout: {columns: {source: 1, target: 2, time: 3}}
dblp:
  credit: dblp computer science bibliography (dblp.org), CC0; namesakes are merged
  place: {path: dblp/papers.tsv.gz}
  layout: {columns: {members: 2, time: 1}, member_separator: "|", directed: false}
ml-latest-small:
  credit: >-
    MovieLens ml-latest-small of 2016: Harper and Konstan, The MovieLens Datasets: History and Context, 2015;
    non-commercial use
  place: {path: ml-latest-small/ratings.csv.gz}
  items: ml-latest-small/films.csv.gz
  layout: &ratings {columns: {user: 1, item: 2, rating: 3, time: 4}}
ml-100k:
  credit: "MovieLens 100k: Harper and Konstan, The MovieLens Datasets: History and Context, 2015; non-commercial use"
  place:
    url: https://files.grouplens.org/datasets/movielens/ml-100k.zip
    sha256: 50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229
    member: ml-100k/u.data
  layout: *ratings
ml-1m:
  credit: "MovieLens 1M: Harper and Konstan, The MovieLens Datasets: History and Context, 2015; non-commercial use"
  place:
    url: https://files.grouplens.org/datasets/movielens/ml-1m.zip
    sha256: a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20
    member: ml-1m/ratings.dat
  layout: *ratings
