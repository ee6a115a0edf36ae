//! Agents that learn to act in an unknown environment and certify their policy.
