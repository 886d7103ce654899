"""Writes the tutorial's spreadsheet of synthetic support tickets: python examples/tickets.py

The templates are model-written. Each ticket has an English body, and a subject in both languages.
"""

import csv
import random
import sys

COUNT = 2000

DEVICES = [
    ("printer", "打印机"),
    ("scanner", "扫描仪"),
    ("laptop", "笔记本电脑"),
    ("monitor", "显示器"),
    ("projector", "投影仪"),
    ("router", "路由器"),
    ("tablet", "平板电脑"),
    ("desk phone", "座机"),
    ("card reader", "读卡器"),
    ("docking station", "扩展坞"),
    ("security camera", "监控摄像头"),
    ("coffee machine", "咖啡机"),
]
PLACES = [
    ("warehouse", "仓库"),
    ("library", "图书馆"),
    ("meeting room", "会议室"),
    ("lobby", "大厅"),
    ("lab", "实验室"),
    ("canteen", "食堂"),
    ("finance office", "财务部"),
    ("sales office", "销售部"),
    ("training room", "培训室"),
    ("workshop", "车间"),
]
# The subject in English and in Chinese, and then the ways in which a body reports the fault.
FAULTS = [
    (
        "does not turn on",
        "无法开机",
        ["is completely dead", "won't start", "shows no sign of life"],
    ),
    ("overheats", "过热", ["gets too hot to touch", "is very hot", "smells of hot plastic"]),
    ("is offline", "无法联网", ["has lost its connection", "can't reach the network"]),
    ("keeps restarting", "反复重启", ["reboots by itself", "goes off and on again all day"]),
    ("is noisy", "噪音过大", ["makes a loud noise", "buzzes all the time", "has begun to rattle"]),
    ("is slow", "运行缓慢", ["takes ages to respond", "is much slower than it used to be"]),
    ("is missing", "丢失", ["has disappeared", "is nowhere to be found", "may have been stolen"]),
    ("has water damage", "进水", ["got wet", "had a glass of water spilled on it"]),
    ("has a broken case", "外壳破损", ["fell and cracked", "has a crack down one side"]),
    ("shows error {code}", "报错{code}", ["displays error {code}", "stops with the code {code}"]),
]
REQUESTS = [
    ("repair needed", "申请维修", ["Can someone come and fix it?", "Please send a technician."]),
    ("replacement needed", "申请更换", ["We would like a new one.", "Could you replace it?"]),
    ("loan needed", "申请借用", ["Can we borrow another for now?", "Is there a spare to lend us?"]),
]
OPENINGS = [
    "",
    "Hello.",
    "Good morning, team.",
    "Sorry to bother you again.",
    "Thanks for your help with the {other} last week.",
    "I am writing on behalf of my manager.",
    "I tried to call, but nobody answered.",
]
REPORTS = [
    "The {device} in the {place} {symptom}.",
    "I work in the {place}, and our {device} {symptom}.",
    "We have a problem in the {place}. The {device} {symptom}.",
    "A colleague in the {place} tells me that the {device} there {symptom}.",
]
ASIDES = [
    "",
    "We first noticed it on {day}.",
    "The {other} next to it works fine.",
    "This affects {people} people.",
    "We have visitors coming on {day}.",
    "I am at my desk until {hour} o'clock.",
]
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday"]


def ticket(rng: random.Random) -> tuple[str, str, str]:
    """The body, the English subject and the Chinese subject."""
    (device, device_zh), (other, _) = rng.sample(DEVICES, 2)
    place, place_zh = rng.choice(PLACES)
    fault, fault_zh, symptoms = rng.choice(FAULTS)
    request, request_zh, questions = rng.choice(REQUESTS)
    if fault == "is missing":
        request, request_zh, questions = rng.choice(REQUESTS[1:])
    code = f"E{rng.randint(10, 99)}"
    sentences = [rng.choice(each) for each in (OPENINGS, REPORTS, ASIDES, questions)]
    body = " ".join(filter(None, sentences)).format(
        device=device,
        other=other,
        place=place,
        symptom=rng.choice(symptoms).format(code=code),
        day=rng.choice(DAYS),
        people=rng.randint(3, 40),
        hour=rng.randint(2, 6),
    )
    subject = f"{place.capitalize()} {device} {fault}, {request}"
    subject_zh = f"{place_zh}{device_zh}{fault_zh}，{request_zh}"
    return body, subject.format(code=code), subject_zh.format(code=code)


if __name__ == "__main__":
    rng = random.Random(1)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["Body", "Subject", "Chinese"])
    writer.writerows(ticket(rng) for _ in range(COUNT))
