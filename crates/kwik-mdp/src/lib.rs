//! Sparse Markov decision processes, standard tasks and planners with true error bounds.
