//! The training text that windows are compared with.
