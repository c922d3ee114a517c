import { createTheme } from '@mantine/core';

// Mantine locks scrolling with a <style> element, which the content security policy refuses. theme.css does it instead.
const OVERLAY = { lockScroll: false, closeButtonProps: { 'aria-label': 'Close' }, overlayProps: { opacity: 0.75 } };

/** Colours and sizes are in theme.css. */
export const theme = createTheme({
  primaryColor: 'indigo',
  respectReducedMotion: true,
  cursorType: 'pointer',
  components: {
    Modal: { defaultProps: { ...OVERLAY, radius: 'lg', padding: 'lg', yOffset: '10dvh' } },
    Drawer: { defaultProps: OVERLAY },
    Menu: { defaultProps: { shadow: 'md', position: 'bottom-end', withInitialFocusPlaceholder: false } },
    Tooltip: {
      defaultProps: { openDelay: 300, multiline: true, maw: 320, events: { hover: true, focus: true, touch: false } },
    },
    ActionIcon: { defaultProps: { variant: 'subtle', color: 'gray' } },
    Text: { defaultProps: { size: 'sm' } },
    Anchor: { defaultProps: { inherit: true } },
    Select: { defaultProps: { checkIconPosition: 'right', comboboxProps: { shadow: 'md' } } },
    Switch: { defaultProps: { withThumbIndicator: false } },
    Notification: {
      defaultProps: { withBorder: true, closeButtonProps: { 'aria-label': 'Dismiss' } },
      styles: { description: { overflowWrap: 'anywhere' } },
    },
  },
});
