import pytest

from groundswell.pages.markup import refresh_url


def onward(script):
    return refresh_url(f"<html><script>{script}</script></html>".encode(), "text/html", "", "https://a.example/")


@pytest.mark.parametrize(
    "script",
    [
        r'window.opener = null; location.replace("https:\/\/a.example\/b?c\u003d1")',
        "window.location.href='/b?c=1'",
        "if (x) { count() }\nvar to = '/b?c=1'; // location = '/old'\ntop.location = to;",
        "setTimeout(function () { document.location = '/b?c=1'; }, 3000);",
        "window.onload = () => location.assign(`/b?c=1`)",
        "(function () { location = '/b?c=1' })()",
    ],
)
def test_a_script_that_sends_everybody_on_is_followed(script):
    assert onward(script) == "https://a.example/b?c=1"


@pytest.mark.parametrize(
    "script",
    [
        "if (screen.width < 600) { log(); location.href = '/mobile' }",
        "if (top != self) top.location = '/'",
        "isOld && location.replace('/old')",
        "function logOut() { location.href = '/bye' }",
        "button.addEventListener('click', () => { location = '/buy' })",
        "setTimeout(function () { location = '/expired' }, 20 * 60000)",
        "location.href = '/b?id=' + id",
        "var to = '/a'; if (phone) { to = '/m' } location = to",
        "var location = 'Oslo'; place.location = 'Bergen'",
        "location.href == '/b'",
        "location = 'javascript:void(0)'",
    ],
)
def test_any_other_is_not(script):
    assert onward(script) is None
