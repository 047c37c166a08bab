"""The gallery."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Body, Form, Query, UploadFile
from pydantic import BaseModel, Field

from mien.console.answers import data_url
from mien.console.backend import Served
from mien.console.uploads import photo_in
from mien.verification.records import USUAL_PAGE, Enrolment

router = APIRouter(tags=["People"])

Name = Annotated[str, Query(description="A person's name, in any letter case.")]


class Person(BaseModel):
    name: str
    photos: int
    cover: str | None


class Page(BaseModel):
    people: list[Person]
    total: int = Field(description="On this page and all others.")
    more: bool = Field(description="Whether any come after these.")


class Photo(BaseModel):
    id: str
    origin: str
    quality: float
    enrolled_at: datetime
    picture: str


class Record(BaseModel):
    name: str
    photos: list[Photo]


class Erased(BaseModel):
    warnings: list[str] = Field(description="Such as that a model has learned from the person.")


@router.get("/people")
def find_people(
    backend: Served,
    text: Annotated[str, Query(description="A name must hold each of its words.")] = "",
    after: Annotated[str, Query(description="The last name of the page before.")] = "",
    limit: Annotated[int, Query(description="Up to 1,000.")] = USUAL_PAGE,
    covers: Annotated[bool, Query(description="Also give a picture of each.")] = False,
) -> Page:
    """One page of people, in order of name."""
    page = backend.mien.find_people(text, after=after, limit=limit, covers=covers)
    people = [
        Person(
            name=each.name,
            photos=each.photos,
            cover=data_url(each.cover, "png") if covers else None,
        )
        for each in page.people
    ]
    return Page(people=people, total=page.total, more=page.more)


@router.get("/person")
def show_person(backend: Served, name: Name) -> Record:
    """A person's photos."""
    record = backend.mien.person(name)
    photos = [
        Photo(
            id=each.id,
            origin=each.origin,
            quality=each.quality,
            enrolled_at=each.enrolled_at,
            picture=data_url(each.png, "png"),
        )
        for each in record.portraits
    ]
    return Record(name=record.name, photos=photos)


@router.patch("/person")
def rename_person(
    backend: Served, name: Name, new_name: Annotated[str, Body(embed=True)]
) -> Record:
    """Change a person's name."""
    backend.mien.rename(name, new_name)
    return show_person(backend, new_name)


@router.delete("/person")
def forget_person(backend: Served, name: Name) -> Erased:
    """Remove a person, and every trace of them in the gallery's files and the stored events."""
    warnings = backend.mien.warnings_on_erasing(name)
    backend.mien.forget(name)
    return Erased(warnings=warnings)


@router.post("/photos")
def enroll(
    backend: Served,
    name: Annotated[str, Form(description="A new person's, or an enrolled one's.")],
    file: list[UploadFile],
    face: Annotated[int | None, Form(description="Take the Nth face from the left.")] = None,
) -> Enrolment:
    """Add one or more photos to a person, all or none."""
    return backend.mien.enroll(name, *map(photo_in, file), face=face)


@router.delete("/photo")
def remove_photo(backend: Served, name: Name, id: str) -> Erased:
    """Remove one photo as thoroughly as a person is forgotten, unless it is their last."""
    warnings = backend.mien.warnings_on_erasing(name)
    backend.mien.remove_photo(name, id)
    return Erased(warnings=warnings)
