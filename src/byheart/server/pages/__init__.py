"""The review page: a person reads and corrects their memory in a browser."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
