"""An MLIR pass-pipeline driver. The names here and the command line are public; every submodule is internal."""

TYPE_CHECKING = False  # Importing typing for this would slow down --version.
if TYPE_CHECKING:
    from hclopt.api import Diagnostic, Error, Kernel, Module, define_pass, parse, read, warn

__all__ = ["Diagnostic", "Error", "Kernel", "Module", "define_pass", "parse", "read", "warn"]
__version__ = "0.1.0"

if not TYPE_CHECKING:

    def __getattr__(name):
        """MLIR is loaded at the first use, and not for the command's own imports."""
        if name not in __all__:
            raise AttributeError(f"module 'hclopt' has no attribute '{name}'")
        if name in ("Diagnostic", "Error"):
            from hclopt.support import diagnostics

            return diagnostics.Diagnostic if name == "Diagnostic" else diagnostics.HcloptError
        from hclopt import api

        return getattr(api, name)

    def __dir__():
        return [*__all__, "__version__"]
