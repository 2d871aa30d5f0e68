"""Labels: choosing the pairs to ask about, reading the answers, and estimating accuracy."""
