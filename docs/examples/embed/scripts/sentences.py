#!/usr/bin/env python3
"""Prints 200 varied lines, the same each time: awkward ones first, then sentences of growing length."""

import random

AWKWARD = [
    "",
    "   ",
    "\t",
    "a",
    "?!...",
    "Crème brûlée, jalapeño and smörgåsbord at the naïve café.",
    "Cafe\u0301 with a combining accent, a soft\u00adhyphen and a no\u00a0break space.",
    "İSTANBUL, Straße, Łódź, Ærø and Hà Nội",
    "ΟΔΥΣΣΕΥΣ έφτασε στην Ιθάκη",
    "Съешь ещё этих мягких булок",
    "今天的天气很好，我们去公园吧。",
    "東京でラーメンとぎょうざを食べました",
    "한국어 문장도 자모로 나뉩니다",
    "مرحبا بالعالم and שָׁלוֹם עוֹלָם",
    "नमस्ते दुनिया สวัสดีครับ",
    "“Curly quotes” — dashes – and… ellipses; it's 5 o'clock!",
    "Emoji 🙂🚀 and symbols © ™ € ½ ∑ → ﬁ",
    "for (auto& x : xs) { total += x->size() * 1.5e-3; } // C++",
    "Write to someone@example.com or see https://example.com/a?b=c#d",
    "The [MASK] sat on the mat [SEP] twice",
    "antidisestablishmentarianism " + "x" * 120,
    "A very long line is cut at the model's limit. " * 40,
]
SUBJECTS = "The engineer|My neighbour's cat|A tired violinist|Zoë|The committee|Dr. Müller|Nobody".split("|")
VERBS = "repaired|quietly ignored|photographed|argued about|sold|couldn't find|translated".split("|")
OBJECTS = "the old bridge|3,500 invoices|a GPU driver|her résumé|the tide tables|São Paulo's metro".split("|")
ENDINGS = ".|!| before dawn.| (again).|, to everyone's surprise.| in 1987.|; why?".split("|")


def main() -> None:
    chooser = random.Random(4)
    lines = list(AWKWARD)
    while len(lines) < 200:
        count = 1 + (len(lines) ** 4) // 80_000_000
        parts = (
            f"{chooser.choice(SUBJECTS)} {chooser.choice(VERBS)} {chooser.choice(OBJECTS)}{chooser.choice(ENDINGS)}"
            for _ in range(count)
        )
        lines.append(" ".join(parts))
    print("\n".join(lines))


if __name__ == "__main__":
    main()
