"""Articulation, from the distance function: constrictions, tokens, gestures and changes."""

from vtlib.articulation.constriction import constrictions

__all__ = ["constrictions"]
