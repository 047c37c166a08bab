"""Errors whose message is meant for the user."""


class MienError(Exception):
    """Something that the user can put right. The message says what."""


class SettingsError(MienError):
    """A setting or an argument is out of range."""


class MediaError(MienError):
    """A photo, a video or a camera cannot be read or written."""


class TooLargeError(MediaError):
    """A file or a message is past a stated limit."""


class ModelError(MienError):
    """A weight file is missing or wrong, or the device cannot run it."""


class GalleryError(MienError):
    """The gallery cannot do what was asked."""


class UnknownPersonError(GalleryError):
    """Nobody is enrolled under that name."""


class UnknownPhotoError(GalleryError):
    """The person has no photo with that id."""


class UnusablePhotoError(MienError):
    """A photo has no face that is clearly the subject and good enough to recognise."""


class DatasetError(MienError):
    """A set for evaluation or training is not in the expected layout."""


class JobError(MienError):
    """A training job failed, or is not in a state that allows what was asked."""


class UnknownJobError(JobError):
    """There is no such job, or no such upload."""


class CameraError(MienError):
    """The stack's list of cameras cannot be changed as asked."""


class UnknownCameraError(CameraError):
    """No camera has that name."""


class ForbiddenHostError(CameraError):
    """The operator does not allow cameras on that host."""


class NameTakenError(GalleryError, CameraError):
    """Another person, or another camera, has that name."""


class CursorError(MienError):
    """The events that follow a cursor are no longer all kept."""


class RequestError(MienError):
    """A message to a service breaks its contract."""


class AccessError(MienError):
    """The server's token is missing or wrong."""


class ServerError(MienError):
    """A server could not do what was asked, through no fault of the request."""


class UnavailableError(ServerError):
    """Something that the work needs is down or was restarted. Trying again may help."""


class MisconfiguredError(SettingsError, UnavailableError):
    """A server's operator has to put a setting right. To its clients, it is unavailable."""


class BusyError(UnavailableError):
    """A server has as many calls as it takes."""


class DeadlineError(ServerError):
    """The answer did not come in time."""


class StorageError(GalleryError, UnavailableError):
    """The database cannot be reached, read or written."""
