# GloVe by text2vec, for glove.py: CORPUS OUTPUT SEED THREADS EPOCHS.
# Prints the seconds from reading the corpus to having the vectors.

suppressMessages(library(text2vec))
lgr::get_logger("rsparse")$set_threshold("warn")
given <- commandArgs(trailingOnly = TRUE)
set.seed(as.integer(given[3]))

start <- Sys.time()
sentences <- itoken(space_tokenizer(readLines(given[1])), progressbar = FALSE)
vocabulary <- prune_vocabulary(create_vocabulary(sentences), term_count_min = 5)
counts <- create_tcm(sentences, vocab_vectorizer(vocabulary), skip_grams_window = 5)
model <- GlobalVectors$new(rank = 100, x_max = 10, learning_rate = 0.15)
words <- model$fit_transform(counts, n_iter = as.integer(given[5]), n_threads = as.integer(given[4]))
vectors <- words + t(model$components)
cat(as.numeric(Sys.time() - start, units = "secs"))

data.table::fwrite(data.table::data.table(rownames(vectors), vectors), given[2], sep = " ", col.names = FALSE, quote = FALSE)
