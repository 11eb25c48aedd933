//! What scoring a window yields.
