"""What a route asks for."""

from typing import Annotated

from fastapi import Depends, Request

from retigrade.clinic.clinic import Clinic


async def _clinic(request: Request) -> Clinic:
    clinic: Clinic = request.app.state.clinic
    return clinic


TheClinic = Annotated[Clinic, Depends(_clinic)]
