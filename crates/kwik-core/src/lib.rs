//! Learners that answer accurately or say that they do not know.
