"""A folder, a manifest, a folder of results or a corpus, behind one interface."""
