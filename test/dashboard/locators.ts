/** Finds things on the dashboard's page as a person names them. */
export function locatorsOf(dashboard) {
  return {
    button: (name, within = dashboard.page) => within.getByRole('button', { name, exact: true }),
    field: (label) => dashboard.page.getByLabel(label, { exact: true }).and(dashboard.page.locator('input, textarea')),
    region: (name) => dashboard.page.getByRole('region', { name, exact: true }),
    dialog: () => dashboard.page.getByRole('dialog'),
    see: (text) => dashboard.page.getByText(text).first().waitFor(),
    closed: () => dashboard.page.getByRole('dialog').waitFor({ state: 'detached' }),
  };
}
