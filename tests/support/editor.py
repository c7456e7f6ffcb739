"""What the editor's tests share."""

from playwright.sync_api import expect


def look_at(tab, address):
    tab.goto("/add")
    tab.get_by_label("The address").fill(address)
    tab.keyboard.press("Enter")
    expect(tab.locator("#preview")).not_to_contain_text("Reading the page")


def yaml_of(tab):
    tab.get_by_text("YAML", exact=True).click()
    return tab.get_by_label("The draft as YAML")


def saved(tab):
    expect(tab.locator("main > .notice").first).to_have_text("Saved.")
