"""The compiled array core, and the tables and protocol that the backends share."""
