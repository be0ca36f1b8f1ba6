"""Files of a pretrained model, from a local folder or the Hugging Face hub."""

from pathlib import Path

from gemsql.errors import GemsqlError


def model_file(model: str, filename: str) -> Path:
    """The network is used only for a file that has never been downloaded."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise GemsqlError(f"The model folder {folder.resolve()} has no {filename}. Point to a complete model.")
        return folder / filename

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, filename)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, filename))
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        raise GemsqlError(
            f"Could not download {filename} of {model!r} ({type(error).__name__}). Check the name and the "
            "network, or give the path of a local folder that holds the model."
        ) from error
