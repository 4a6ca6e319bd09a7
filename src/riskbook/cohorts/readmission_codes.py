"""The 213 ICD-9-CM codes of the readmission stand-in, in clinical clusters.

The codes are real. Their grouping and all the shares are invented, to be plausible in a children's
hospital. Each list runs from common to rare.
"""

CONDITIONS = {
    "leukaemia": "204.00 204.01 205.00 202.80",
    "solid tumour": "194.0 189.0 191.9 171.9 198.5 155.0 191.6 170.7 190.5",
    "neurological": "345.90 343.9 315.9 V44.1 530.81 783.40 V45.2 331.4 742.1 741.00 319 "
    "348.30 V44.0 787.20 737.30 345.10 369.00 389.9 742.3",
    "cardiac": "745.5 745.4 747.0 758.0 416.8 428.0 745.2 746.7 747.10 746.02 424.0 745.69 "
    "425.4 V15.1",
    "prematurity": "770.7 783.41 518.83 V46.2 748.3 519.19 579.3 765.10 362.21 V46.11",
    "asthma": "493.90 493.00 691.8 477.9 V15.01 V17.5 V58.65 278.00",
    "airway": "327.23 474.10 474.12 381.10 749.00 749.20 524.06 786.09",
    "blood": "282.60 282.62 282.61 286.0 282.49 517.3",
    "other chronic": "753.29 593.70 250.01 244.9 277.00 299.00 314.01 585.6 596.54 V42.7 "
    "V42.0 751.61 751.3 581.9 401.9",
}
"""Long-term conditions, which a child carries from stay to stay."""

REASONS = {
    "chemotherapy": "V58.11 787.01 V58.69 285.3 E933.1 V45.89",
    "complication of cancer": "288.00 780.61 284.1 780.60 528.00 790.7 V87.41 999.31 287.5 112.0",
    "chest infection": "486 799.02 466.11 466.19 382.9 518.0 518.81 079.6 507.0 480.9 482.9 "
    "511.9 487.1",
    "wheeze": "493.92 493.91 493.02 493.01 786.07 464.4 786.03",
    "other infection": "780.60 465.9 599.0 079.99 382.9 041.4 590.80 682.6 041.12 038.9 995.91 "
    "682.2 047.9 683 446.1 462 041.11 373.13 034.0 478.24 730.26",
    "gut": "276.51 558.9 787.03 564.00 008.8 276.2 787.91 008.61 276.8 276.1 008.45 263.9 "
    "251.2 789.00 578.1",
    "surgery": "540.9 540.0 750.5 560.1 338.18 550.90 997.4 998.59 560.0 756.0 752.51 996.2 "
    "285.1 553.1",
    "seizure": "780.39 780.31 345.3 780.32 799.82 780.97 784.0 345.41",
    "injury": "812.41 E884.9 821.01 E849.0 800.01 920 E888.9 850.0 E924.0 942.24 E819.1",
    "newborn": "774.6 779.31 778.4 771.81 779.34 770.81 771.82 775.5",
}
"""What a stay is for. Two codes belong to two clusters."""

INCIDENTAL = "285.9 V14.0 691.0 280.9 782.1 785.0 288.60 V04.81 276.7"
"""Codes that turn up on any record."""

# The share of children with each condition, and their mean number of stays after the first.
CHILDREN = {
    "none": (0.560, 0.08),
    "leukaemia": (0.020, 5.5),
    "solid tumour": (0.017, 5.5),
    "neurological": (0.070, 1.2),
    "cardiac": (0.060, 0.7),
    "prematurity": (0.035, 0.9),
    "asthma": (0.100, 0.2),
    "airway": (0.068, 0.15),
    "blood": (0.015, 1.5),
    "other chronic": (0.055, 0.7),
}

# How often each kind of child comes for each reason, in the order of REASONS.
WHY = {
    "none": (0, 0, 22, 6, 21, 14, 15, 6, 9, 7),
    "leukaemia": (38, 42, 4, 0, 9, 5, 1, 1, 0, 0),
    "solid tumour": (52, 28, 2, 0, 8, 5, 5, 0, 0, 0),
    "neurological": (0, 0, 24, 2, 13, 15, 14, 30, 2, 0),
    "cardiac": (0, 0, 24, 2, 12, 12, 36, 2, 1, 11),
    "prematurity": (0, 0, 40, 8, 12, 18, 12, 3, 1, 6),
    "asthma": (0, 0, 30, 42, 10, 6, 7, 2, 3, 0),
    "airway": (0, 0, 30, 4, 10, 10, 43, 2, 1, 0),
    "blood": (0, 0, 28, 5, 48, 8, 9, 1, 1, 0),
    "other chronic": (0, 0, 13, 3, 32, 25, 21, 3, 2, 1),
}

CODES = tuple(sorted(set(" ".join([*CONDITIONS.values(), *REASONS.values(), INCIDENTAL]).split())))
