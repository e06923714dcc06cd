"""A warm process whose forks serve hclopt's runs. It is found through a folder on PATH, which lit passes on."""

FOLDER_PREFIX = "hclopt-server-"
SOCKET = "socket"
ANSWER_BYTES = 3


def answer(status: int, is_final: bool) -> bytes:
    """What a client is told when its run is over. It is final if the run chose to end, and has said all."""
    return bytes([is_final]) + status.to_bytes(ANSWER_BYTES - 1, "little", signed=True)
