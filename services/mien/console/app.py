"""The routes, the pages and the guards, put together."""

import mimetypes
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from mien.console.answers import Refusal, refusal, status_of
from mien.console.backend import Backend
from mien.console.guard import Guard
from mien.console.routes import analysis, cameras, models, people
from mien.console.uploads import UploadLimits, upload_limit
from mien.core.errors import MienError
from mien.serving.settings import MAX_MESSAGE_BYTES, ServerSettings

PAGES = Path(__file__).with_name("static")
DESCRIPTION = (
    "Tells who is in a photo, a video or a camera's picture. Where the console has a token, send "
    "it as `Authorization: Bearer TOKEN`. Pictures come as `data:` URLs, and coordinates are "
    "pixels of the upright, full-size picture."
)


class About(BaseModel):
    version: str
    server: str | None = Field(description="The stack's address; null for the embedded engine.")
    upload_limit: int = Field(description="In bytes.")


def create_app(backend: Backend, settings: ServerSettings) -> ASGIApp:
    limit = upload_limit()
    facts = About(
        version=version("mien"),
        server=backend.trainer.server if backend.trainer else None,
        upload_limit=limit,
    )
    api = APIRouter(
        prefix="/api",
        dependencies=[Security(HTTPBearer(auto_error=False))],  # to document it; the guard checks
        responses={"4XX": {"model": Refusal}, "5XX": {"model": Refusal}},
    )

    @api.get("/about", tags=["Console"])
    def about() -> About:
        """What the console runs on."""
        return facts

    for routes in (people, analysis, cameras, models):
        api.include_router(routes.router)

    # FastAPI's own pages of documentation load scripts from other sites.
    app = FastAPI(
        title="Mien", version=facts.version, description=DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.backend = backend
    app.include_router(api)
    mimetypes.add_type("text/javascript", ".js")  # some systems' tables say otherwise
    app.mount("/", StaticFiles(directory=PAGES, html=True))
    for kind in (MienError, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)
    limits = dict.fromkeys(("/api/analyze", "/api/playable", "/api/csv"), limit)
    limits["/api/photos"] = min(limit, MAX_MESSAGE_BYTES)
    return Guard(UploadLimits(app, limits), settings)


async def _explain(_request: Request, error: Any) -> Response:
    if isinstance(error, MienError):
        return refusal(status_of(error), error)
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail)
    if isinstance(error, RequestValidationError):
        # Its own words repeat the input, password and all.
        faults = (f"{each['loc'][-1]}: {each['msg']}" for each in error.errors())
        return refusal(HTTPStatus.BAD_REQUEST, "; ".join(faults))
    return refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "the console failed; its log has the details")
