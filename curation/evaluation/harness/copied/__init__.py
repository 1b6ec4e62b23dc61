"""Files that an export copies. They run in the harness's environment, and import nothing of mme-emotion."""
