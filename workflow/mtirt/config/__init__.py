"""Config files, and the settings that both kinds of study share."""
