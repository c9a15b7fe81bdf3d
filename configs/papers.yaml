# Each paper's own protocol, with its full sweeps, on the bundled data.
# `validation: 0` scores the sweeps on the test set, as three of the papers do, so winners look better than they are.
results: results/papers
studies:
  contact_recommendation:
    task: contacts
    data: {name: collegemsg}
    split: {method: temporal, validation: 0}
    algorithms:
      random: {}
      popularity: {}
      common_neighbors: {u: &orientations [out, in, und, mutual], v: *orientations}
      jaccard: {u: *orientations, v: *orientations}
      adamic_adar: {u: *orientations, v: *orientations, w: *orientations}
      resource_allocation: {u: *orientations, v: *orientations, w: *orientations}
      user_knn:
        k: &tens [10, 20, 30, 40, 50, 60, 70, 80, 90, 100, 110, 120, 130, 140, 150,
                  160, 170, 180, 190, 200, 210, 220, 230, 240, 250, 260, 270, 280, 290, 300]
      item_knn: {k: *tens}
      implicit_mf:
        staged: reciprocal_precision@10
        factors: *tens
        alpha: &powers [0.001, 0.01, 0.1, 1, 10, 100, 1000]
        regularization: *powers

  ranklearn:
    task: links
    data: {name: dblp}
    split: {method: temporal, validation_from: 2017, test_from: 2019}
    algorithms:
      common_neighbors: {}
      jaccard: {}
      adamic_adar: {}
      resource_allocation: {}
      weighted_common_neighbors: {use: common_neighbors, weighted: true}
      weighted_jaccard: {use: jaccard, weighted: true}
      weighted_adamic_adar: {use: adamic_adar, weighted: true}
      weighted_resource_allocation: {use: resource_allocation, weighted: true}
      preferential_attachment: {}
      local_path: {}
      rooted_pagerank: {}
      borda: {}
      ranklearn: {window: [10, 50, 100, 200, 300, 400, 500, 600, 700, 800, 900, 1000]}
      knn_classifier: {}
      decision_tree: {}
      adaboost: {}

  # The paper's Movielens943u is data: {name: ml-100k}, which is downloaded on first use.
  ntrfc:
    task: ratings
    data: {name: ml-latest-small}
    split: {method: kfold, folds: 5, validation: 0}
    recommenders: {}
    algorithms:
      ntrfc: {use: item_knn, similarity: ntj, input: channels, k: &sizes [10, 20, 40]}
      on_channels:
        use: item_knn
        similarity: &measures [cosine, pearson, bhattacharyya, euclidean, manhattan, sorensen, canberra,
                               lorentzian, divergence]
        input: channels
        k: *sizes
      ntj_on_ratings: {use: item_knn, similarity: ntj, input: ratings, k: *sizes}
      on_ratings: {use: item_knn, similarity: *measures, input: ratings, k: *sizes}

  barcodes:
    task: ratings
    data: {name: ml-latest-small, max_user_ratings: 49}
    split: {method: kfold, folds: 5, validation: 0}
    recommenders: {}
    algorithms:
      barcode: {use: user_knn, similarity: barcode, predictor: weighted, k: &neighbors [5, 10, 15, 20, 50, 100]}
      cosine: {use: user_knn, similarity: cosine, predictor: weighted, k: *neighbors}
      pearson: {use: user_knn, similarity: pearson, input: corated, predictor: weighted, k: *neighbors}
      random: {use: user_knn, similarity: random, predictor: weighted, k: *neighbors}
      constant: {use: user_knn, similarity: constant, predictor: weighted, k: *neighbors}
