/** Finds things on the dashboard's page as a person names them. */
export function locatorsOf(dashboard) {
  return {
    button: (name, within = dashboard.page) => within.getByRole('button', { name, exact: true }),
    field: (label) => dashboard.page.getByLabel(label, { exact: true }).and(dashboard.page.locator('input, textarea')),
    region: (name) => dashboard.page.getByRole('region', { name, exact: true }),
    dialog: () => dashboard.page.getByRole('dialog'),
    see: (text) => dashboard.page.getByText(text).first().waitFor(),
    /** A click of a person who does not wait for the control to be available. */
    async clickAtOnce(control) {
      const { x, y, width, height } = await control.boundingBox();
      await dashboard.page.mouse.click(x + width / 2, y + height / 2);
    },
    closed: () => dashboard.page.getByRole('dialog').waitFor({ state: 'detached' }),
  };
}
