import shutil
import string

import pytest
import shops

import gemsql


@pytest.fixture(scope="session")
def trained_store(tmp_path_factory):
    """`shops` matches l with r; `same` matches l with flat."""
    store = tmp_path_factory.mktemp("models")
    con = gemsql.connect(models=store)
    shops.load(con)
    gemsql.train(con, "l", "r", labels="labels", name="shops", recipe="instant")
    gemsql.train(con, "l", "flat", labels="labels", name="same", recipe="instant")
    return store


@pytest.fixture
def store(trained_store, tmp_path):
    return shutil.copytree(trained_store, tmp_path / "models")


@pytest.fixture
def con(store):
    with gemsql.connect(models=store) as connection:
        shops.load(connection)
        yield connection


@pytest.fixture(scope="session")
def truth():
    return shops.load(gemsql.connect())


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Tiny untrained encoders: BERT with no masked-LM head, as MiniLM comes, and RoBERTa with one."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    characters = string.ascii_lowercase + string.digits + "T"
    words = [*characters, *(f"##{c}" for c in characters), *(f"##{s}" for s in shops.SYLLABLES), *shops.SYLLABLES]
    kinds = {
        "bert": (transformers.BertModel, ["[CLS]", "[PAD]", "[SEP]", "[MASK]"]),
        "roberta": (transformers.RobertaForMaskedLM, ["<s>", "<pad>", "</s>", "<mask>"]),
    }
    folders = {}
    for name, (kind, special) in kinds.items():
        vocabulary = {word: n for n, word in enumerate([*special, "[UNK]", "col", "val", *words])}
        tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens(special)
        sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
        torch.manual_seed(0)
        config = kind.config_class(vocab_size=len(vocabulary), max_position_embeddings=130, pad_token_id=1, **sizes)
        folders[name] = tmp_path_factory.mktemp(name)
        kind(config).save_pretrained(folders[name])
        tokenizer.save(str(folders[name] / "tokenizer.json"))
    return folders
