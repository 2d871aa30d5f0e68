"""The HTTP faces: the workbench and the lookup server."""
