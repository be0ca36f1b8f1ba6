"""Files of a pretrained model, from a local folder or the Hugging Face hub."""

from functools import cache
from pathlib import Path

from gemsql.errors import GemsqlError
from gemsql.pretrained.registry import NETWORKS, Network
from gemsql.runtime.progress import notice

# Seconds. Some machines set a longer one for "never", which overflows the milliseconds of the client's poll.
LONGEST_TIMEOUT = 2_000_000


def model_file(model: str, filename: str, network: Network | None = None) -> Path:
    """A model of the registry comes at its pinned revision. Only a file that is not here yet is downloaded.

    `network` says which job it is wanted for, where it has several.
    """
    folder = Path(model).expanduser()
    if folder.is_dir():
        if not (folder / filename).is_file():
            raise GemsqlError(f"The model folder {folder.resolve()} has no {filename}. Point to a complete model.")
        return folder / filename

    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, LONGEST_TIMEOUT)
    network = network if network and network.repository == model else NETWORKS.get(model)
    revision = network.revision if network else None
    try:
        if isinstance(cached := try_to_load_from_cache(model, filename, revision=revision), str):
            return Path(cached)
        if network:
            _announce(network)
        return Path(hf_hub_download(model, filename, revision=revision))
    except Exception as error:  # The hub client raises its HTTP library's errors as well as its own.
        stand_in = f"set {network.variable} to" if network and network.variable else "give"
        raise GemsqlError(
            f"Could not download {filename} of {model!r} ({type(error).__name__}). Check the name and the "
            f"network, or {stand_in} the path of a local folder that holds the model."
            + (network.without if network else "")
        ) from error


@cache
def _announce(network: Network) -> None:
    stand_in = f" A folder in {network.variable} can stand in for it." if network.variable else ""
    notice(f"Downloading {network.job}, {network.repository} ({network.megabytes} MB), once.{stand_in}")
