/** Spread this on a control that changes something, so that it takes no click that was aimed at something else. */
export const ACTS = { 'data-acts': true };

const CONTROLS = '[data-acts]';

/** A double click acts once on these. The overlay would close the dialog that the first click opened. */
const SINGLE_CLICK_ONLY = `${CONTROLS}, [role=menuitem], .mantine-Modal-overlay`;

/** This is longer than a double click, and than it takes a hand to stop once the eye has seen a change. */
const SETTLING_MS = 600;

/** A smaller shift leaves the same control under the pointer. */
const SLACK_PX = 4;

const DIMMED = { filter: 'opacity(0.45)' };
const SETTLING = [DIMMED, { ...DIMMED, offset: 0.8 }, { filter: 'opacity(1)' }];

interface Place {
  x: number;
  y: number;
  label: string | null;
}

const places = new WeakMap<Element, Place>();
const animations = new WeakMap<Element, Animation>();

const isNear = (a: Pick<Place, 'x' | 'y'>, b: Pick<Place, 'x' | 'y'>) => Math.hypot(a.x - b.x, a.y - b.y) <= SLACK_PX;

function placeOf(control: Element): Place {
  const { x, y } = control.getBoundingClientRect();
  return { x, y, label: control.textContent };
}

/**
 * Makes a control unavailable for a moment. An animation times that, and not a timer, so the moment begins when the
 * control is first drawn. theme.css takes the control out of the pointer's reach, and the keyboard still works on it.
 */
function holdBack(control: Element): void {
  animations.get(control)?.cancel();
  control.toggleAttribute('data-settling', true);
  control.ariaDisabled = 'true';
  const animation = control.animate(SETTLING, SETTLING_MS);
  animations.set(control, animation);
  animation.onfinish = () => {
    if (animations.get(control) !== animation) return;
    control.removeAttribute('data-settling');
    control.ariaDisabled = null;
  };
}

function holdBackWhatMoved(): void {
  const hasDialog = !!document.querySelector('[aria-modal=true]');
  const moved = [...document.querySelectorAll(CONTROLS)].filter((control) => {
    // What a dialog covers appears anew when that dialog closes.
    if (hasDialog && !control.closest('[aria-modal=true]')) return void places.delete(control);
    const [before, now] = [places.get(control), placeOf(control)];
    if (before && isNear(before, now) && before.label === now.label) return false;
    places.set(control, now);
    return true;
  });
  moved.forEach(holdBack);
}

/** Scrolling, resizing and a dialog's entrance move controls too, but a person expects those. */
function acceptPlaces(): void {
  for (const control of document.querySelectorAll(CONTROLS)) {
    if (places.has(control)) places.set(control, placeOf(control));
  }
}

/** A press ends on the control that it began on, even if the page shifts meanwhile. Dragging away still cancels it. */
function keepPress(press: PointerEvent): void {
  const { target, pointerId } = press;
  if (!press.isTrusted || !(target instanceof Element) || !target.closest(CONTROLS)) return;
  target.setPointerCapture(pointerId);
  const ended = new AbortController();
  const releaseIfDragged = (move: PointerEvent) => {
    if (!isNear(press, move) && target.hasPointerCapture(pointerId)) target.releasePointerCapture(pointerId);
  };
  addEventListener('pointermove', releaseIfDragged, { signal: ended.signal });
  for (const type of ['pointerup', 'pointercancel'])
    addEventListener(type, () => ended.abort(), { signal: ended.signal });
}

function dropSecondClick(click: MouseEvent): void {
  if (click.detail < 2 || !(click.target instanceof Element) || !click.target.closest(SINGLE_CLICK_ONLY)) return;
  click.preventDefault();
  click.stopPropagation();
}

/** Guards every control that has `ACTS`, on every screen. The observer runs before the browser can deliver a click. */
export function guardClicks(): void {
  new MutationObserver(holdBackWhatMoved).observe(document.body, {
    subtree: true,
    childList: true,
    characterData: true,
    attributeFilter: ['style', 'class', 'open'],
  });
  for (const type of ['scroll', 'resize', 'transitionend']) addEventListener(type, acceptPlaces, true);
  addEventListener('pointerdown', keepPress, true);
  addEventListener('click', dropSecondClick, true);
}
