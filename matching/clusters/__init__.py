"""Components, guards, clustering by profile, and decisions."""
