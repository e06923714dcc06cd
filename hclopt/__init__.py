"""An MLIR pass-pipeline driver. The names here and the command line are public; every submodule is internal."""

TYPE_CHECKING = False  # Importing typing for this would slow down --version.
if TYPE_CHECKING:
    from hclopt.api.extending import extend
    from hclopt.api.kernel import Kernel
    from hclopt.api.library import load
    from hclopt.api.module import Module, parse, read
    from hclopt.api.passes import define_pass, warn
    from hclopt.api.patterns import Conversion, PatternSet, parameters
    from hclopt.extensions.rewriting.rewriter import Adaptor, Rewriter
    from hclopt.server.starting import start_server
    from hclopt.support.diagnostics import Diagnostic
    from hclopt.support.diagnostics import HcloptError as Error

__all__ = [
    "Adaptor",
    "Conversion",
    "Diagnostic",
    "Error",
    "Kernel",
    "Module",
    "PatternSet",
    "Rewriter",
    "define_pass",
    "extend",
    "load",
    "parameters",
    "parse",
    "read",
    "start_server",
    "warn",
]
__version__ = "0.1.0"

if not TYPE_CHECKING:
    _HOMES = {
        "Kernel": "api.kernel",
        "start_server": "server.starting",
        "load": "api.library",
        "extend": "api.extending",
        **dict.fromkeys(("Conversion", "PatternSet", "parameters"), "api.patterns"),
        **dict.fromkeys(("Adaptor", "Rewriter"), "extensions.rewriting.rewriter"),
        **dict.fromkeys(("Module", "parse", "read"), "api.module"),
        **dict.fromkeys(("define_pass", "warn"), "api.passes"),
        **dict.fromkeys(("Diagnostic", "Error"), "support.diagnostics"),
    }

    def __getattr__(name):
        """MLIR is loaded at the first use of a name that needs it, and not for the command's own imports."""
        if name not in _HOMES:
            raise AttributeError(f"module 'hclopt' has no attribute '{name}'")
        import importlib

        return getattr(importlib.import_module(f"hclopt.{_HOMES[name]}"), "HcloptError" if name == "Error" else name)

    def __dir__():
        return [*__all__, "__version__"]
