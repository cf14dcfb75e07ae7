"""Write the files in sample_data/. All of it is synthetic."""

from itertools import combinations, product
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).resolve().parent.parent / "sample_data"


def write(name: str, header: str, lines: list[str]) -> None:
    (FOLDER / name).write_text("\n".join([header, *lines]) + "\n")


def write_points(name: str, points: np.ndarray) -> None:
    write(name, "x,y", [f"{x:.3f},{y:.3f}" for x, y in points])


def blobs(rng: np.random.Generator) -> np.ndarray:
    centers = np.repeat([[2, 2], [9, 3], [5, 9]], [60, 50, 40], axis=0)
    return rng.permutation(centers + rng.normal(size=centers.shape))


def lines(rng: np.random.Generator) -> np.ndarray:
    return np.c_[rng.uniform(0, 3, 120), np.repeat([1, 2, 3], 40)]


def moons(rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, np.pi, 400)
    arcs = np.c_[np.cos(angle), np.sin(angle)]
    arcs[200:] = [1, 0.5] - arcs[200:]
    return arcs + rng.normal(0, 0.05, arcs.shape)


def customers(rng: np.random.Generator) -> list[str]:
    segments = {  # age, income, visits, basket
        "student": (23, 14_000, 30, 18),
        "family": (41, 62_000, 48, 95),
        "professional": (36, 105_000, 12, 55),
        "retired": (69, 33_000, 70, 30),
    }
    rows = []
    for number in rng.choice(90_000, 240, replace=False):
        segment = rng.choice(list(segments))
        age, income, visits, basket = rng.normal(segments[segment], (3, 4_500, 4, 5))
        region = rng.choice(["north", "south", "east", "west"])
        rows.append(
            f"{number:06d},{region},{age:.0f},{income:.0f},{visits:.0f},{basket:.2f},{segment}"
        )
    return rows


TOPICS = {  # what is wrong, and what the customer asks for
    "billing": (
        ["I was charged twice on my card", "The invoice shows the wrong amount",
         "My card payment was declined", "There is an extra charge on the invoice",
         "The refund has not reached my card", "You charged the old price on my last invoice"],
        ["Please refund the payment.", "Can you send a corrected invoice?",
         "I would like a refund of that charge.", "Which card was charged?"],
    ),
    "delivery": (
        ["My parcel has not arrived", "The tracking page says the parcel was delivered",
         "The courier left the parcel at the wrong address", "The delivery is a week late",
         "The parcel arrived with a crushed box", "Tracking has not changed since the dispatch"],
        ["When will the courier deliver it?", "Can you check the tracking number?",
         "Please arrange another delivery.", "Where is my parcel?"],
    ),
    "login": (
        ["I forgot my password", "My account is locked after three login attempts",
         "The password reset link has expired", "The login code never reaches my email",
         "The login page rejects my new password", "I changed my email and lost my account"],
        ["Please reset my password.", "Can you unlock the account?",
         "Could you email a new reset link?", "How do I get a login code?"],
    ),
    "app": (
        ["The app crashes on my phone", "The screen freezes after the update",
         "The Android app is very slow", "The new version drains my phone battery",
         "The app shows a blank screen", "The update will not install on my phone"],
        ["Is an update coming to fix the crashes?", "Should I reinstall the app?",
         "Can I install the older version?", "Restarting the phone did not fix the app."],
    ),
}  # fmt: skip


def tickets(rng: np.random.Generator) -> list[str]:
    rows = []
    for number in range(1001, 1201):
        topic = rng.choice(list(TOPICS), p=[0.35, 0.3, 0.2, 0.15])
        problem, wish = (rng.choice(sentences) for sentences in TOPICS[topic])
        hello = rng.choice(["", "", "Hello. ", "Hi there. "])
        when = rng.choice(["", "", " again", " today"])
        channel = rng.choice(["email", "chat", "phone"])
        rows.append(f"T{number},{channel},{hello}{problem}{when}. {wish},{topic}")
    return rows


def stops(rng: np.random.Generator) -> list[str]:
    """A dense town center and thinner suburbs, so that plain k-means gives uneven loads."""
    towns = np.array([[52.09, 5.12], [52.03, 5.08], [52.13, 5.03], [52.09, 5.23]])
    places = np.repeat(towns, [330, 110, 100, 60], axis=0)
    places = rng.permutation(places + rng.normal(0, [0.012, 0.02], places.shape))
    parcels = 1 + rng.poisson(1.5, len(places))
    return [
        f"S{number:03d},{lat:.5f},{lon:.5f},{count}"
        for number, ((lat, lon), count) in enumerate(zip(places, parcels, strict=True), 1)
    ]


def calls(rng: np.random.Generator) -> list[str]:
    """Three busy corners, among calls from all over a town."""
    corners = np.repeat([[52.091, 5.121], [52.078, 5.105], [52.104, 5.089]], [70, 45, 25], axis=0)
    busy = corners + rng.normal(0, [0.0005, 0.0008], corners.shape)
    places = rng.permutation(np.r_[busy, rng.uniform([52.06, 5.06], [52.12, 5.16], (160, 2))])
    return [f"K{number:03d},{lat:.5f},{lon:.5f}" for number, (lat, lon) in enumerate(places, 1)]


TEAMS = (
    "ada ben cleo dev eva finn gus hana ivo jo kai lena max nia",
    "omar pia quinn rosa sam tara uma vic will xena yusuf",
    "zoe abel bea carl dina emil fay gil",
    "hugo iris jan kim leo mia noor",
)


def emails(rng: np.random.Generator) -> list[str]:
    """Four teams, who write mostly among themselves."""
    people = [(name, team) for team in TEAMS for name in team.split()]
    rows = [
        f"{a},{b},{1 + rng.poisson(6 if a_team == b_team else 1)}"
        for (a, a_team), (b, b_team) in combinations(people, 2)
        if rng.random() < (0.55 if a_team == b_team else 0.04)
    ]
    return list(rng.permutation(rows))


SHELVES = (
    ["chef knife", "frying pan", "steel pan", "bread knife", "pan lid"],
    ["camping tent", "tent pegs", "camping stove", "camping mat"],
    ["running shoes", "trail shoes", "running socks", "running cap"],
)


def products(rng: np.random.Generator) -> list[str]:
    """Vectors as a sentence model might give them, but short. The last four rows are repeats."""
    size = 64
    styles = ["Light", "Classic", "Compact", "Pro", "Basic", "Deluxe"]
    titles, vectors = [], []
    for shelf in SHELVES:
        subject = rng.normal(size=size)
        for thing, style in product(shelf, styles):
            titles.append(f"{style} {thing}")
            vectors.append(subject + rng.normal(0, 0.8, size))
    order = rng.permutation(len(titles))
    titles = [titles[row] for row in order] + [f"{titles[row]} (new)" for row in order[:4]]
    rows = np.array(vectors)[[*order, *order[:4]]] + rng.normal(0, 0.1, (len(titles), size))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return [
        f'P{number:03d},{title},"{row.round(3).tolist()}"'
        for number, (title, row) in enumerate(zip(titles, rows, strict=True), 1)
    ]


def purchases(rng: np.random.Generator) -> list[str]:
    """Frequent small buyers, rare large ones, and those who have left."""
    rows = []
    for number in range(1, 91):
        count, amount, first, last = [(14, 15, 0, 365), (3, 300, 200, 365), (4, 50, 0, 120)][
            number % 3
        ]
        for day in rng.integers(first, last, count + rng.integers(3)):
            channel = "web" if rng.random() < (0.8 if number % 3 == 1 else 0.2) else "shop"
            date, paid = np.datetime64("2025-01-01") + day, amount * rng.lognormal(0, 0.3)
            rows.append(f"{date},C{number:03d},{channel},{paid:.2f}")
    return sorted(rows)


def a_month_later(log: list[str], rng: np.random.Generator) -> list[str]:
    """The last twelve months again, after a January in which four who had left came back."""
    buyers = np.r_[rng.choice(np.arange(3, 91, 3), 35), np.repeat([2, 5, 8, 11], 6)]
    january = [
        f"2026-01-{rng.integers(1, 32):02d},C{number:03d},shop,{15 * rng.lognormal(0, 0.3):.2f}"
        for number in buyers
    ]
    return [row for row in log if row >= "2025-02"] + sorted(january)


if __name__ == "__main__":
    for shape in (blobs, lines, moons):
        write_points(f"{shape.__name__}.csv", shape(np.random.default_rng(0)))
    header = "customer_id,region,age,income,visits,basket,segment"
    write("customers.csv", header, customers(np.random.default_rng(0)))
    write("tickets.csv", "ticket_id,channel,message,team", tickets(np.random.default_rng(0)))
    header, log = "date,customer,channel,amount", purchases(np.random.default_rng(0))
    write("purchases.csv", header, log)
    write("purchases-next.csv", header, a_month_later(log, np.random.default_rng(0)))
    write("stops.csv", "stop_id,lat,lon,parcels", stops(np.random.default_rng(0)))
    write("calls.csv", "call_id,lat,lon", calls(np.random.default_rng(0)))
    write("emails.csv", "from,to,messages", emails(np.random.default_rng(0)))
    write("products.csv", "product_id,title,embedding", products(np.random.default_rng(0)))
