//! Static word vectors.
