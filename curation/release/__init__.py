"""Write, read and publish the folder that `load_dataset` opens."""
