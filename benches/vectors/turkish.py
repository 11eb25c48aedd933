"""Two multilingual BERT models on the Turkish word-similarity sets."""

from common import DATA, print_table, vectors

MODELS = ["google-bert/bert-base-multilingual-cased", "FacebookAI/xlm-roberta-base"]
LAYERS = [1, 5, 12]
SETS = [DATA / "wordsim_tr" / f"{name}.txt" for name in ("turkishsim", "anlamver", "rg65_eng_trk")]
HEADINGS = ["SimTurk", "AnlamVer, similarity", "AnlamVer, relatedness", "RG65"]


def main() -> None:
    rows = []
    for model in MODELS:
        for layer in LAYERS:
            scores = vectors("eval", "--model", model, "--layer", layer, *SETS, "--format", "json")
            cells = [
                f"{score['spearman']:.2f} ({score['out_of_vocabulary']} of {score['pairs']})"
                for score in scores
            ]
            rows.append([model, layer, *cells])
    print("Spearman (pairs out of vocabulary)\n")
    print_table(["Model", "Layer", *HEADINGS], rows)


if __name__ == "__main__":
    main()
