"""Plain-language explanations of a robot's failures and choices."""

from pkgutil import extend_path

# The generated `msg` and `srv` lie in the install prefix, also when this source is a checkout.
__path__ = extend_path(__path__, __name__)
