"""Before against after: where one speaker's airway changed between two visits."""
