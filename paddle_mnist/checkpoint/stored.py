"""JSON files that carry a format version."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from paddle_mnist.errors import UserError
from paddle_mnist.files import write_json

FORMAT = 2  # Format 1 lacks some fields, and their defaults say what it meant.
Self = TypeVar("Self", bound="Stored")


class Stored(BaseModel):
    format: int = FORMAT

    @classmethod
    def read(cls: type[Self], path: Path) -> Self:
        content = path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            if (found := Stored.model_validate_json(content).format) > FORMAT:
                raise UserError(
                    f"{path} has format {found}, and this version of paddle_mnist reads "
                    f"up to format {FORMAT}. Upgrade paddle_mnist."
                )
            return cls.model_validate_json(content)
        except ValidationError as error:
            problem = error.errors()[0]
            where = "".join(f"{part}: " for part in problem["loc"])
            raise UserError(f"{path} is damaged: {where}{problem['msg']}.") from None

    def write(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json") | {"format": FORMAT})
