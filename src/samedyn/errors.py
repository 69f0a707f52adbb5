"""What samedyn raises and warns."""


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause and the way out."""


class NotCharacteristicWarning(UserWarning):
    """The kernel is blind to some differences, so a test with it can miss them at any size."""


class DependentRowsWarning(UserWarning):
    """Rows that a method takes as independent are not, so its p-value is too small."""
