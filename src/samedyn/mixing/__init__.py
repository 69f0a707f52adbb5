"""How fast dependence between rows decays."""
