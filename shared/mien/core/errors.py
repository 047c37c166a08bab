"""Errors whose message is meant for the user."""


class MienError(Exception):
    """Something that the user can put right. The message says what."""


class SettingsError(MienError):
    """A setting or an argument is out of range."""


class MediaError(MienError):
    """A photo, a video or a camera cannot be read or written."""


class ModelError(MienError):
    """A weight file is missing or wrong, or the device cannot run it."""


class GalleryError(MienError):
    """The gallery cannot do what was asked."""


class UnknownPersonError(GalleryError):
    """Nobody is enrolled under that name."""


class UnusablePhotoError(MienError):
    """A photo has no face that is clearly the subject and good enough to recognise."""


class DatasetError(MienError):
    """An evaluation set is not in the expected layout."""
