"""Prints a made-up trial: a letter works on the old, and a call on the rich in two regions."""

import random

CUSTOMERS = 20_000

draw = random.Random(0)
print("customer_id,age,income,region,offer,bought")
for customer in range(CUSTOMERS):
    age, region = draw.randint(18, 79), draw.choice(["east", "north", "south", "west"])
    income = round(draw.lognormvariate(10, 0.6))
    effects = {
        "none": 0,
        "letter": 0.005 * (age - 45),
        "call": 0.2 if income > 25_000 and region in ("east", "south") else -0.08,
    }
    offer = draw.choice(list(effects))
    bought = int(draw.random() < 0.25 + effects[offer])
    print(customer, age, income if draw.random() < 0.95 else "", region, offer, bought, sep=",")
