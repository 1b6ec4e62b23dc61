"""The stages of dvc.yaml. Each reads tables, calls the topic packages, and writes tables.

`footage` is a part of `segment`, `shared` serves several stages, and `doctor` tries what they need without building.
"""
