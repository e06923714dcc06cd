"""A warm process whose forks serve hclopt's runs. It is found through a folder on PATH, which lit passes on."""

FOLDER_PREFIX = "hclopt-server-"
SOCKET = "socket"
