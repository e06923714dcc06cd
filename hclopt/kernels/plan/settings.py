from dataclasses import dataclass, field

from hclopt.support.diagnostics import UsageError

_MOST_THREADS = 1024


@dataclass(frozen=True)
class Settings:
    """The options that the `optimize` pipeline shares with its main pass."""

    threads: int = field(default=1, metadata={"help": "Run parallel loops on this many threads"})
    remarks: bool = field(default=False, metadata={"help": "Say what was done to each loop nest, or why not"})
    cpu: str = field(default="", metadata={"help": "Tune for this CPU rather than the host"})
    triple: str = field(default="", metadata={"help": "The target that the CPU belongs to. Default: the module's."})
    vector_bits: int = field(default=0, metadata={"help": "The width of a vector; 0 asks the CPU"})

    def __post_init__(self) -> None:
        if not 1 <= self.threads <= _MOST_THREADS:
            raise UsageError(f"threads must be from 1 to {_MOST_THREADS}, not {self.threads}")
        if self.vector_bits not in (0, 128, 256, 512):
            raise UsageError(f"vector-bits must be 128, 256 or 512, not {self.vector_bits}")
