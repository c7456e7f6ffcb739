import threading

import pytest

from scrapline.manage.overlap import AT_ONCE, overlapped


def test_several_wait_together_and_come_back_in_order():
    together = threading.Barrier(AT_ONCE, timeout=20)

    def doubled(number):
        together.wait()
        return number * 2

    assert list(overlapped(doubled, range(AT_ONCE * 3))) == list(range(0, AT_ONCE * 6, 2))


def test_an_error_comes_in_its_turn_and_stops_the_rest():
    begun, read = [], []

    def inverse(number):
        begun.append(number)
        return 1 / (number - 2)

    with pytest.raises(ZeroDivisionError):
        read.extend(overlapped(inverse, range(1000)))
    assert read == [-0.5, -1]
    assert sorted(begun) == list(range(2 + AT_ONCE))


def test_commands_for_many_scraps_reach_each_in_order(world, cli):
    names = [f"s{number:02}" for number in range(AT_ONCE * 2 + 1)]
    for name in names:
        world.apply(f"name: {name}")
    paused = cli("pause", "s*", "--json").lines
    assert [(one["name"], one["mode"]) for one in paused] == [(name, "paused") for name in names]
    assert [line["scrap"] for line in cli("why", "s*", "--json").lines] == names
    cli("rm", "s*", "--yes")
    assert cli("ls", "--json").lines == []
