"""Slow and obvious versions of each engine, in fractions. They import nothing from the package."""

from datetime import timedelta
from fractions import Fraction
from itertools import product


def profit(lines):
    """Of (category, amount) pairs."""
    return sum(amount if category == "Revenue" else -amount for category, amount in lines)


def closings(opening, start, sales, bills, payroll, outflows):
    """Cash at each week's end, a day at a time. Flows are (date, party, amount)."""
    outflows = [flow for flow in outflows if flow not in bills]
    recent = sum(amount for day, _, amount in sales if 0 < (start - day).days <= 56)
    cash, ends = opening - sum(amount for day, _, amount in bills if day < start), []
    for passed in range(91):
        today = start + timedelta(passed)
        cash -= sum(amount for day, _, amount in bills + payroll + outflows if day == today)
        if passed % 7 == 6:
            cash += Fraction(recent, 8)
            ends.append(cash)
    return ends


def best_worth(costs, weights, capacity):
    choices = ([i for i, x in enumerate(xs) if x] for xs in product((0, 1), repeat=len(costs)))
    affordable = (c for c in choices if sum(costs[i] for i in c) <= capacity)
    return max(sum(costs[i] * weights[i] for i in choice) for choice in affordable)


def best_worth_by_table(costs, weights, capacity):
    best = [0] * (capacity + 1)
    for cost, weight in zip(costs, weights, strict=True):
        best[cost:] = [max(a, b + cost * weight) for a, b in zip(best[cost:], best, strict=False)]
    return best[-1]


def customers(start, new, churn, month):
    """What is left of each cohort."""
    return start * (1 - churn) ** month + sum(new * (1 - churn) ** age for age in range(month))


def saas_cash(d, months, price=0, churn=0, payroll=0):
    cash = d["opening_cash"]
    for month in range(1, months + 1):
        count = customers(d["customers"], d["new_customers"], d["churn"] + churn, month)
        revenue = count * d["arpa"] * (1 + d["arpa_growth"]) ** month
        cash += revenue * (price + d["gross_margin"]) - payroll
        cash -= d["opex"] * (1 + d["opex_growth"]) ** month + d["cac"] * d["new_customers"]
    return cash


def npv(rate, flows):
    return sum(Fraction(flow) / (1 + rate) ** year for year, flow in enumerate(flows))


def payback_days(flows):
    """Each year's flow arrives in 360 equal parts."""
    owed, days = -Fraction(flows[0]), 0
    for flow in flows[1:]:
        for _ in range(360):
            owed, days = owed - Fraction(flow, 360), days + 1
            if owed <= 0:
                return days
    return None
