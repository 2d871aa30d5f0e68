"""The model for people and companies: Fellegi-Sunter, with priors and a class for relatives."""
